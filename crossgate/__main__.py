from crossgate.cli import main

main()
