# A sample exactly as the store holds it.
uint8[] png
float64[] boxes      # x, y, width and height of each, from the top-left corner
float64[] negatives
bool partial         # only the boxes and negatives count, not the rest of the frame
