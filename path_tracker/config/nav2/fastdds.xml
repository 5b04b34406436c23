<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS drops a service's reply if it has not found the client within 0.1 s. On a busy computer,
     Nav2's lifecycle manager then waits for that reply for ever. This gives it 10 s. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <publisher profile_name="service">
    <qos>
      <reliability>
        <kind>RELIABLE</kind>
        <max_blocking_time><sec>10</sec></max_blocking_time>
      </reliability>
    </qos>
  </publisher>
</profiles>
