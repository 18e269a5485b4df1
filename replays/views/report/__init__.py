"""An experiment as one HTML file that needs no network. `page` puts it together."""
