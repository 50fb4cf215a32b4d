from feedback_tools.cli.main import main

main()
