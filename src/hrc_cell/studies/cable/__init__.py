"""The cable robot's cases, workspace, pictures and report."""
