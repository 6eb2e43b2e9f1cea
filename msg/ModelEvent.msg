# One change to what the detector knows. With the frames, these let a bag be replayed.
std_msgs/Header header  # in effect for the frames from this stamp on
string id
string kind             # teach, correct, views, consolidate, rename, forget or undo
string object_name
string context
string argument         # rename: the new name; undo: the id of the event that is taken back
StoredSample[] samples
