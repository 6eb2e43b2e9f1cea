"""Run by a Python that has cv_bridge: decodes the messages in one .npz file into another."""

import json
import sys

import numpy as np
from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image

given = np.load(sys.argv[1])
decoded = {}
for key, fields in json.loads(str(given["fields"])).items():
    if "format" in fields:
        message = CompressedImage(data=given[key].tobytes(), **fields)
        decoded[key] = CvBridge().compressed_imgmsg_to_cv2(message, "bgr8")
    else:
        message = Image(data=given[key].tobytes(), **fields)
        wanted = "passthrough" if fields["encoding"][0].isdigit() else "bgr8"
        decoded[key] = CvBridge().imgmsg_to_cv2(message, wanted)
np.savez(sys.argv[2], **decoded)
