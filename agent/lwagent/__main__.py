from lwagent.cli.main import main

main()
