"""What both adapters share: conversations, the policy, retries and the store of reports."""
