# Where an object was confirmed.
std_msgs/Header header                # of the camera's frame
string object_name                    # empty: there is no sighting
builtin_interfaces/Time seen_at       # by the wall clock
string context
vision_msgs/BoundingBox2D box
geometry_msgs/Point position          # metres in the optical frame; NaN without depth
sensor_msgs/CompressedImage snapshot  # the frame, reduced, with the box drawn in
