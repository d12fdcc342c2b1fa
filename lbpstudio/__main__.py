from lbpstudio.cli.main import main

main()
