"""Users' files, as people save them, to rows and items."""
