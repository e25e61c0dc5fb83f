"""The worker behind the tray, which follows live sessions and raises alerts."""
