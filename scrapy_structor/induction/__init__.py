"""Template clustering, voting, compiling and drift detection."""
