"""The Now panel, which one click on the pie opens. It loads no chart library."""
