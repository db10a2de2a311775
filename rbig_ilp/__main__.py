from rbig_ilp.cli import main

if __name__ == "__main__":
    main(prog_name="rbig-ilp")
