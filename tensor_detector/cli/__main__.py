import sys

from tensor_detector.cli.main import main

sys.exit(main())
