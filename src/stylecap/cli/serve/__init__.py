"""`stylecap serve`: a local page that captions a photo, or restyles a text, in several styles."""
