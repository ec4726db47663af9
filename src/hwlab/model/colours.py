"""The colours of hwlab's own words."""

GREY = "666666"
ALERT = "A30000"
