# One frame, and where the object is in it.
sensor_msgs/Image image                # no data: the camera's frame at image.header.stamp; stamp 0: the newest
vision_msgs/BoundingBox2D[] boxes      # every instance of the object in the frame; none: it is not there
vision_msgs/BoundingBox2D[] negatives  # things that look like it and are not
vision_msgs/Point2D[] points           # instances given by a pixel on them, in place of a box
