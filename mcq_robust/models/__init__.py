"""One file a provider. A model takes a request and gives a reply; retries and storage are the runner's."""
