"""The façade that every interface calls. Import the module you need: start-up time counts."""
