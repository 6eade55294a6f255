from risq.cli import main

main()
