"""`hrc plan lift`: its file, its drawings and its report."""
