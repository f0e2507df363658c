"""Files for students to copy: `tram-tui starter` prints them."""
