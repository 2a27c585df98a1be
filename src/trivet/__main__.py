"""`python -m trivet`."""

if __name__ == "__main__":
    from trivet.cli import main

    main()
