"""What is made from recorded episodes: verification, videos and demonstrations."""
