"""What bin/feedback-tools runs: `python src` imports this checkout's code, and nothing from the working folder."""

from feedback_tools.__main__ import main

if __name__ == "__main__":  # a worker process may import this again
    main()
