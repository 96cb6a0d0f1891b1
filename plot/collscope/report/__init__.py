"""One HTML page that works offline: findings, charts, a table and the system."""
