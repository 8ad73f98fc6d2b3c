"""SQLite and Redis stores, model directories, serializers and migrations."""
