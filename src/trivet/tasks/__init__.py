"""The task model that every suite shares: conditions, goals, events and failure reasons, over a view of the world."""
