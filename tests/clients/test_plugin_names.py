"""Which plugin an extension's name points to."""

from brimful.clients.claude.extensions import plugin_of


def test_a_server_belongs_to_the_longest_plugin_name_that_fits():
    plugins = "kit", "kit_pro"
    assert plugin_of("plugin_kit_pro_search", plugins) == "kit_pro"
    assert plugin_of("plugin_kit_search", plugins) == "kit"
    assert plugin_of("kit_search", plugins) is None
