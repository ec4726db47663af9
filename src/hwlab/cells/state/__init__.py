"""What is kept of the cells' variables: for the tags of the prose, and to resume after a slow cell."""
