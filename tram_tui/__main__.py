from tram_tui.cli.main import main

main()
