"""Pure decisions, each with its reason. Nothing here touches a store."""
