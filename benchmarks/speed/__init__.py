"""Times every interface against a spider with hand-written XPaths, and the paper."""
