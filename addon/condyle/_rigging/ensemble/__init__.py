"""Other rigs that a careful person might equally have made of the same bones."""
