<?xml version="1.0" encoding="UTF-8"?>
<!-- For a camera on the same machine as the nodes. Fast DDS's stock shared-memory segment of
     512 KB holds less than one frame, so frames are lost or late. Give this to the PUBLISHER. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
      <!-- Under LOCALHOST discovery, a node that starts later often finds the camera only at the
           camera's next announcement, which otherwise comes every 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>300000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
