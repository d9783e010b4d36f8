"""Real processes on loopback addresses, and a publisher that records what they ask of it."""
