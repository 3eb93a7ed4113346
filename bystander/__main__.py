from bystander.cli import main

main()
