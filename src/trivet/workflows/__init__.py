"""What a user asks for, put together from the packages below."""
