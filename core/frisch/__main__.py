from frisch.cli import main

main()
