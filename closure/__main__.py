from closure.cli import main

main()
