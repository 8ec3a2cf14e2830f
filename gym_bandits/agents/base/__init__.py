"""What the algorithms share: the interface, the families of rules, forgetting and saving."""
