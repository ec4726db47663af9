"""code.zip: a checkout of hwlab with this report in it. It holds what a rebuild needs, and no more."""
