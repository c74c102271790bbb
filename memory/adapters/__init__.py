"""wellkept behind the interfaces of agent frameworks. Each module imports only its own framework."""
