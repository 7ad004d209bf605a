"""What goes into a paper or a data repository: pictures of the bones, gap maps, reports and archives."""
