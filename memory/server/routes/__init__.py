"""The API's routes. Each translates a request, asks the `Caller` what it may touch, and calls `Memory`."""
