"""The actions of the menus, grouped by what they act on."""
