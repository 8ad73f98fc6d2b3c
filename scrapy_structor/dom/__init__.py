"""HTML to nodes, visibility, structured data and candidate spans."""
