"""The API's routes. Each translates a request, asks `Access` what it may touch, and calls `Memory`."""
