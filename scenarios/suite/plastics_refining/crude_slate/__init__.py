"""Which cargoes a refinery buys and which tenders it takes, and how it runs and blends each week."""
