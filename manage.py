#!/usr/bin/env python
from bystander.cli import main

if __name__ == "__main__":
    main()
